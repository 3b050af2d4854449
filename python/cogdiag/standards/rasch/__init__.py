"""The many-facet Rasch model, by joint maximum likelihood."""
