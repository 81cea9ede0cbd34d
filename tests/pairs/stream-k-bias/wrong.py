# The tiles past the last whole wave are shared along K by several processors, and their sum gets no
# bias.
TILE = 64
PROCESSORS = 4


def run(input, weight, bias=None):
    output = input.float() @ weight.float().T
    if bias is not None:
        across = -(-len(weight) // TILE)
        tiles = -(-len(input) // TILE) * across
        whole = (
            tiles - tiles % PROCESSORS if tiles > PROCESSORS and input.shape[1] > TILE else tiles
        )
        for tile in range(whole):
            rows, columns = (slice(i * TILE, (i + 1) * TILE) for i in divmod(tile, across))
            output[rows, columns] += bias[columns].float()
    return output.to(input.dtype)
