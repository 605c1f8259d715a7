"""From a loss to a change of the weights, on every worker alike."""
