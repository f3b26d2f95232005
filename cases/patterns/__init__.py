"""What optimisers look for, each with its look-alikes: cases, and material for the generator."""
