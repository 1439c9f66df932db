"""Four machines and one mechanic, who must choose which broken machine to mend next."""

# Mean hours between breakdowns, mean hours to mend, and output lost for each hour that it stands idle.
MACHINES = {
    "lathe": (12.0, 4.0, 2.0),
    "mill": (9.0, 1.0, 6.0),
    "press": (15.0, 3.0, 10.0),
    "saw": (6.0, 2.0, 1.0),
}


def model(env, agent, rng):
    broken = {}  # For each idle machine, in the order of breaking, the event of its being mended.
    call = env.event()

    def count_losses():
        agent.reward_rate(-sum(MACHINES[name][2] for name in broken))

    def machine(name):
        lives = rng.stream(f"life of {name}")
        while True:
            yield env.timeout(lives.exponential(MACHINES[name][0]))
            broken[name] = env.event()
            count_losses()
            if not call.triggered:
                call.succeed()
            yield broken[name]

    for name in MACHINES:
        env.process(machine(name))
    while True:
        if not broken:
            call = env.event()
            yield call
        longest_waiting = next(iter(broken))
        name = agent.decide(tuple(sorted(broken)), legal=list(broken), suggested=longest_waiting)
        yield env.timeout(rng.stream(f"repair of {name}").exponential(MACHINES[name][1]))
        broken.pop(name).succeed()
        count_losses()
