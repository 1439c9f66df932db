"""Representative keys for every registered kind. Each can act in any discrete environment."""

TILES = {"kind": "tiles", "tilings": 4, "tiles": 4}

EXAMPLES = {
    "mc": {"kind": "mc", "alpha": "1/n"},
    "mc-network": {"kind": "mc", "visits": "every", "alpha": 0.001, "features": {"kind": "network", "hidden": 3}},
    "td": {"kind": "td", "initial": 0.5},
    "td-n-off-policy": {"kind": "td", "n": 3, "target": "uniform"},
    "td-true-online": {"kind": "td", "lambda": 0.8, "trace": "true-online", "features": "fourier", "alpha": 0.01},
    "lstd": {"kind": "lstd", "lambda": 0.5, "features": {"kind": "aggregation", "groups": 3}},
    "tdc": {"kind": "tdc", "target": "uniform", "features": TILES},
    "mc-control-glie": {"kind": "mc-control", "alpha": "1/n", "epsilon": "1/k"},
    "mc-control-weighted": {"kind": "mc-control", "target": "greedy", "alpha": "1/n"},
    "sarsa": {"kind": "sarsa", "policy": {"kind": "softmax", "temperature": 2}},
    "sarsa-tiles": {"kind": "sarsa", "lambda": 0.9, "trace": "replacing", "features": TILES},
    "sarsa-off-policy": {"kind": "sarsa", "n": 2, "target": {"kind": "epsilon-greedy", "epsilon": 0.2}},
    "expected-sarsa": {"kind": "expected-sarsa", "lambda": 0.5, "view": "forward"},
    "q-learning": {"kind": "q-learning", "alpha": {"kind": "harmonic", "power": 0.7}},
    "q-lambda": {"kind": "q-learning", "lambda": 0.7},
    "double-q": {"kind": "double-q"},
    "tree-backup": {"kind": "tree-backup", "n": 3},
    "retrace": {"kind": "retrace", "lambda": 0.9},
    "fitted-q": {"kind": "fitted-q"},
    "differential-q": {"kind": "differential-q"},
}
