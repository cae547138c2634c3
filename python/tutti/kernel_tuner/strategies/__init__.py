"""Each strategy's name, which scripts may pass as `kernel_tuner.strategies.pso`."""

from .._missing import refuse_names_in

basinhopping = "basinhopping"
bayes_opt = "bayes_opt"
brute_force = "brute_force"
diff_evo = "diff_evo"
dual_annealing = "dual_annealing"
firefly_algorithm = "firefly_algorithm"
genetic_algorithm = "genetic_algorithm"
greedy_ils = "greedy_ils"
greedy_mls = "greedy_mls"
minimize = "minimize"
mls = "mls"
ordered_greedy_mls = "ordered_greedy_mls"
pso = "pso"
random_sample = "random_sample"
simulated_annealing = "simulated_annealing"

__getattr__ = refuse_names_in("strategies")
