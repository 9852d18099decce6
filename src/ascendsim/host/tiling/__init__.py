"""What host code needs to split an operator among cores: the platform, and the tiling of Matmul."""
