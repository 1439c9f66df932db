"""A single server, and a doorkeeper who may turn customers away."""

import simpy


def model(env, agent, rng, arrival_rate=1.0, service_rate=0.8, room=8, fares=(2.0, 8.0), waiting_cost=1.0):
    """Each customer pays one of the fares if admitted, and costs `waiting_cost` for each unit of time inside."""
    arrivals, services, kinds = rng.stream("arrivals"), rng.stream("services"), rng.stream("kinds")
    server = simpy.Resource(env)
    inside = 0

    def change(by):
        nonlocal inside
        inside += by
        agent.reward_rate(-waiting_cost * inside)

    def customer(work):
        with server.request() as turn:
            yield turn
            yield env.timeout(work)
        change(-1)

    while True:
        yield env.timeout(arrivals.exponential(1 / arrival_rate))
        # Drawn whether or not the customer gets in, so that every policy meets the same customers.
        fare, work = fares[int(kinds.random() * len(fares))], services.exponential(1 / service_rate)
        if agent.decide((inside, fare), legal=["admit", "refuse"] if inside < room else ["refuse"]) == "admit":
            agent.reward(fare)
            change(+1)
            env.process(customer(work))


def admit_all(state, legal):
    return legal[0]
