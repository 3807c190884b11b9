"""The theory of finite discounted MDPs, proved for every size. Start at `replay`."""
