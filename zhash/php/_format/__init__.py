"""PHP's serialize format: the readers, the writers, repair and replace."""
