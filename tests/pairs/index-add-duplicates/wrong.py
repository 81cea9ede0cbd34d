# Stores its sums without atomics, so of rows with the same index only one counts.
def run(input, index, source, dim=0):
    total = input.float().clone()
    total[index] = total[index] + source.float()
    return total.to(input.dtype)
