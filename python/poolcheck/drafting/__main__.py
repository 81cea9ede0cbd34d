"""Answers the requests of src/cli/init_from.cpp: one JSON line each, on descriptor 3."""

import json
import socket
import sys
import traceback
from pathlib import Path

CHANNEL = 3


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path[0] = str(Path(__file__).parents[2])
    from poolcheck_host.faults import Fault
    from poolcheck_host.importing import import_file

    from poolcheck.drafting import definition, function, kernelbench
    from poolcheck.drafting.problem import Json, Problem, Unreadable
    from poolcheck.drafting.tracer import Tracer

    def read(request: Json) -> Problem:
        path, symbol, sizes = Path(request["file"]), request["symbol"], request["sizes"]
        if path.suffix != ".py":
            return definition.read(path, request["workloads"], sizes)
        module = import_file(path)
        if symbol in ("", "Model") and kernelbench.is_problem(module):
            return kernelbench.read(path, module, sizes)
        return function.read(path, module, symbol)

    channel = socket.socket(fileno=CHANNEL)
    for line in channel.makefile("rb"):
        request = json.loads(line)
        try:
            if request["do"] == "read":
                problem = read(request)
                tracer, reply = Tracer(problem), problem.as_json()
            else:
                reply = tracer.trace(request["call"], request["offsets"], request["real"])
        except Unreadable as error:
            reply = {"error": str(error)}
        except Fault as fault:
            reply = {"error": fault.reply["reason"]}
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if frame.filename == request.get("file")]
            lines = traceback.format_exception_only(error) + traceback.format_list(own)
            reply = {"error": "".join(lines).strip()}
        channel.sendall(json.dumps(reply, default=str).encode() + b"\n")


if __name__ == "__main__":
    main()
