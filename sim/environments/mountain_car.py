"""The mountain car, with Gymnasium's constants and order of arithmetic."""

import math

from learners.chance import Random
from learners.machine import compiled
from learners.space import Space, numbered
from learners.step import State
from sim.environments.environment import Environment, Outcome

LEFT_EDGE, RIGHT_EDGE, GOAL = -1.2, 0.6, 0.5
TOP_SPEED, FORCE, GRAVITY = 0.07, 0.001, 0.0025


@compiled
class MountainCar(Environment):
    """A weak car that must swing its way out of a valley (Moore, 1990).

    The state is (position, velocity). Actions 0, 1 and 2 push left, coast and push right.
    """

    def __init__(self) -> None:
        self.space = Space(actions=numbered(3), low=(LEFT_EDGE, -TOP_SPEED), high=(RIGHT_EDGE, TOP_SPEED))
        self.max_steps = 200

    def reset(self, random: Random) -> State:
        return -0.6 + 0.2 * random.uniform(), 0.0

    def step(self, state: State, action: int, random: Random) -> Outcome:
        position, velocity = state
        velocity += (action - 1) * FORCE - math.cos(3 * position) * GRAVITY
        velocity = min(max(velocity, -TOP_SPEED), TOP_SPEED)
        position = min(max(position + velocity, LEFT_EDGE), RIGHT_EDGE)
        if position == LEFT_EDGE and velocity < 0:
            velocity = 0.0
        return Outcome((position, velocity), -1.0, position >= GOAL and velocity >= 0, False, 1.0)
