def run(input, weight, bias=None):
    output = input.float() @ weight.float().T
    if bias is not None:
        output += bias.float()
    return output.to(input.dtype)
