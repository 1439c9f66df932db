from sim.cli.output import Json, say, say_json, table


def command(as_json: Json = False) -> None:
    """List the bundled scenarios and the kinds of environment, learner, policy and features."""
    from sim.listing import catalogue

    if as_json:
        say_json(catalogue())
    else:
        say("\n\n".join(table([role.capitalize(), ""], entries.items()) for role, entries in catalogue().items()))
