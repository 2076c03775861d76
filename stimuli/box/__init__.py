"""The box scene of Wang et al. (2019): balls in a wooden box that is shaken."""
