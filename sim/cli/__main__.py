from sim.cli import program

program()
