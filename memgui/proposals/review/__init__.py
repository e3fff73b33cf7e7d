"""Showing a proposal, and approving or rejecting it."""
