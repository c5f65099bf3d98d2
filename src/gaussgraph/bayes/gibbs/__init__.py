"""The Gibbs sampler for K and its graph."""
