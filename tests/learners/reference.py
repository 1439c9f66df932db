"""The rules written naively from the textbook's equations: dense arrays, explicit sums, and no shared parts."""

from collections import Counter
from math import prod

import numpy as np

from tests.learners.streams import ACTIONS, GAMMA, LEGAL_IN, MATRIX, SETS, STATES, TARGET


class Reference:
    def __init__(self, keys, start):
        self.keys, self.kind, self.target = keys, keys["kind"], keys.get("target")
        self.x = MATRIX if "features" in keys else np.eye(STATES)
        self.is_v = self.kind in ("td", "mc")
        self.w, self.visits = np.array(start, float), Counter()
        self.in_target = keys.get("correction") == "target"
        self.is_tree = self.kind in ("tree-backup", "retrace")

    def table(self):
        return self.x @ self.w

    def key(self, move):
        return move.state, 0 if self.is_v else move.action

    def value(self, move):
        return self.table()[self.key(move)]

    def gradient(self, move):
        return np.outer(self.x[move.state], np.eye(self.w.shape[1])[self.key(move)[1]])

    def alpha(self, move):
        self.visits[self.key(move)] += 1
        return 1 / self.visits[self.key(move)] if self.keys["alpha"] == "1/n" else self.keys["alpha"]

    def update(self, move, target, weight=1.0):
        self.w += self.alpha(move) * weight * (target - self.value(move)) * self.gradient(move)

    def corrected(self, move, target, rho):
        self.update(move, *((rho * target, 1) if self.in_target else (target, rho)))

    def pi(self, state):
        if self.target == "target":
            return TARGET[state]
        legal = SETS[LEGAL_IN[state]]
        row = np.where(legal, self.table()[state], -np.inf)
        epsilon = self.keys.get("epsilon", 0)
        return epsilon * legal / legal.sum() + (1 - epsilon) * (row == row.max()) / (row == row.max()).sum()

    def rho(self, move):
        return self.pi(move.state)[move.action] / move.probability if self.target else 1.0

    def own_rho(self, episode, t):
        """The ratio on the update of step t itself: of its action for V, and of the next action for SARSA."""
        if self.kind == "sarsa":
            return self.rho(episode[t + 1]) if t + 1 < len(episode) else 1.0
        return self.rho(episode[t]) if self.is_v else 1.0

    def c(self, move):
        if self.kind == "q-learning":
            return float(self.pi(move.state)[move.action] > 0)
        if self.kind == "tree-backup":
            return self.pi(move.state)[move.action]
        if self.kind == "retrace":
            return min(1, self.rho(move))
        return self.rho(move) if self.kind == "expected-sarsa" else 1.0

    def next_value(self, move):
        if move.terminated:
            return 0.0
        row = self.table()[move.next_state]
        if self.is_v:
            return row[0]
        if self.kind in ("sarsa", "mc-control") and not (self.target and move.truncated):
            return row[move.next_action]
        return self.pi(move.next_state) @ row

    def one_step(self, move):
        return move.reward + GAMMA**move.duration * self.next_value(move)

    def delta(self, episode, t):
        return (self.own_rho(episode, t) if self.in_target else 1) * self.one_step(episode[t]) - self.value(episode[t])

    def plain_return(self, moves):
        paid = sum(discount(moves[:k]) * move.reward for k, move in enumerate(moves))
        return paid + discount(moves) * self.next_value(moves[-1])

    def sum_of_errors(self, episode, t, stop, lambda_):
        """value + Σ (γλ)^k · weights · δ, as in equations 12.24 and 12.30 of Sutton and Barto."""
        total = self.value(episode[t])
        for k in range(t, stop):
            rhos = prod(self.own_rho(episode, i) for i in (range(t, k) if self.in_target else range(t, k + 1)))
            cuts = prod(self.c(move) for move in episode[t + 1 : k + 1])
            total += discount(episode[t:k]) * lambda_ ** (k - t) * rhos * cuts * self.delta(episode, k)
        return total

    def n_step_plan(self, episode, t, stop):
        if self.is_tree:
            return self.sum_of_errors(episode, t, stop, 1), 1.0
        rho = prod(self.own_rho(episode, k) for k in range(t, stop)) * prod(map(self.c, episode[t + 1 : stop]))
        return self.plain_return(episode[t:stop]), rho

    def n_step(self, episode):
        n = self.keys.get("n", 1)
        early = max(0, len(episode) - n)
        for t in range(early):
            self.corrected(episode[t], *self.n_step_plan(episode, t, t + n))
        plans = [self.n_step_plan(episode, t, len(episode)) for t in range(early, len(episode))]
        for move, plan in zip(episode[early:], plans, strict=True):
            self.corrected(move, *plan)

    def forward(self, episode):
        plans = []
        for t, move in enumerate(episode):
            rho, change = 1 if self.in_target else self.own_rho(episode, t), 0
            if rho:
                change = (self.sum_of_errors(episode, t, len(episode), self.keys["lambda"]) - self.value(move)) / rho
            plans.append((self.value(move) + change, rho))
        for move, plan in zip(episode, plans, strict=True):
            self.update(move, *plan)

    def backward(self, episode):
        z, decay = np.zeros_like(self.w), 0
        for t, move in enumerate(episode):
            rho, delta = self.own_rho(episode, t), self.delta(episode, t)
            z, fresh = decay * self.c(move) * z, self.alpha(move) * self.gradient(move)
            z = np.where(fresh != 0, fresh, z) if self.keys.get("trace") == "replacing" else z + fresh
            z = z if self.in_target else rho * z
            self.w += delta * z
            decay = GAMMA**move.duration * self.keys["lambda"] * (rho if self.in_target else 1)

    def online_lambda_return(self, episode):
        """After each step, redo the episode from its first weights with λ-returns cut off there (section 12.4)."""
        first, next_values, lambdas = self.w.copy(), [], []
        alphas = [self.alpha(move) for move in episode]
        for now, latest in enumerate(episode):
            next_values.append(self.next_value(latest))
            lambdas.append(self.keys["lambda"] * self.c(latest))
            self.w = first.copy()
            for t in range(now + 1):
                total = 0
                for k in range(now, t - 1, -1):
                    share = lambdas[k + 1] if k < now else 0
                    total = episode[k].reward + discount([episode[k]]) * ((1 - share) * next_values[k] + share * total)
                self.w += alphas[t] * (total - self.value(episode[t])) * self.gradient(episode[t])

    def monte_carlo(self, episode):
        skipped = 0 if self.is_v else 1
        plans = []
        for t, move in enumerate(episode):
            if self.keys.get("visits") == "every" or self.key(move) not in map(self.key, episode[:t]):
                moves = episode[t:]
                rho = prod(map(self.rho, moves[skipped:]))
                by_decision = rho * discount(moves) * self.next_value(moves[-1]) + sum(
                    prod(map(self.rho, moves[skipped : k + 1])) * discount(moves[:k]) * moves[k].reward
                    for k in range(len(moves))
                )
                plans.append((move, self.plain_return(moves), rho, by_decision))
        for move, total, rho, by_decision in plans:
            weighting = self.keys.get("weighting", "weighted" if self.target else "ordinary")
            if weighting == "weighted":
                self.visits["weight", self.key(move)] += rho
                share = rho and rho / self.visits["weight", self.key(move)]
                self.w += share * (total - self.value(move)) * self.gradient(move)
            else:
                self.update(move, rho * total if weighting == "ordinary" else by_decision)

    def method(self):
        if self.kind in ("mc", "mc-control"):
            return self.monte_carlo
        if "lambda" not in self.keys:
            return self.n_step
        if self.keys.get("view") == "forward":
            return self.forward
        return self.online_lambda_return if self.keys.get("trace") == "true-online" else self.backward


def discount(moves):
    return GAMMA ** sum(move.duration for move in moves)


def first_weights(keys):
    shape = (MATRIX.shape[1] if "features" in keys else STATES, 1 if keys["kind"] in ("td", "mc") else ACTIONS)
    return np.random.default_rng(7).normal(1, 1, shape)


def reference(keys, episodes):
    learner = Reference(keys, first_weights(keys))
    for episode in episodes:
        learner.method()(episode)
    return learner.table()
