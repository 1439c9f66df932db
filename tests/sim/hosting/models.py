"""Small SimPy models, and a short way to run one."""

import sim

Q = {"kind": "q-learning", "alpha": 1.0}


def scenario(model, actions=("a", "b"), environment=None, **keys):
    world = {"kind": "simpy", "model": model, "actions": actions, **(environment or {})}
    actors = {} if keys.keys() & {"learners", "behaviours"} else {"learners": {"q": Q}}
    return sim.Scenario({"environment": world, "gamma": 0.9} | actors | keys)


def run(model, out=None, **keys):
    return sim.run(scenario(model, **keys), out, log="parquet", jobs=1)


def wander(env, agent, rng):
    """Never ends, and keeps coming to new states and new sets of legal actions."""
    gaps, places = rng.stream("gaps"), rng.stream("places")
    while True:
        place = int(places.integers(1 + env.now / 2))
        action = agent.decide(("at", place), legal=["a", "b"] if place % 3 else ["b"])
        agent.reward(place % 5 if action == "a" else 1)
        agent.reward_rate(-(place % 2))
        yield env.timeout(gaps.exponential())


def cranes(env, agent, rng):
    def crane(name, period, good):
        driver = agent.named(name)
        for lift in range(10**9):
            action = driver.decide(lift % 3)
            driver.reward(float(action == good))
            yield env.timeout(period)
            if lift % 6 == 5:
                driver.end()

    env.process(crane("crane-1", 1.0, "a"))
    env.process(crane("crane-2", 1.5, "b"))
