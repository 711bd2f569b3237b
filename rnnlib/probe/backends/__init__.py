"""Two ways to run a model: `cells`, from a copy of its weights, and `modules`, by its `forward`."""
