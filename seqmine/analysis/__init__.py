"""What patterns mean and how good they are: evidence, evaluation, recommendation and comparison."""
