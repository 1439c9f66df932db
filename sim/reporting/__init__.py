"""Reports: the figures that fit a run, a solution or an evaluation, and the page that holds them."""
