"""Writes small traces in the form of PyTorch's profiler."""

import gzip
import json

STEP_US = 100_000


def call(name, elements=0, *, out=None, dtype="Float", group=None, **more):
    """One collective. `more` are further arguments, with "_" for a space."""
    return {
        "Collective name": name,
        "In msg nelems": elements,
        "Out msg nelems": elements if out is None else out,
        "dtype": dtype,
        "In split size": "[]",
        "Out split size": "[]",
        "group": group,
        **{key.replace("_", " "): value for key, value in more.items()},
    }


def nccl2(name, ins, outs=None, **more):
    """A call as nccl2 and TorchComms record it, from the elements of each of its tensors."""
    outs = ins if outs is None else outs
    lists = {"In_split_size": str(ins), "Out_split_size": str(outs), "Process_Group_Ranks": "[]"}
    return call(name, sum(ins), out=sum(outs), **lists, **more)


def event(category, name, start, duration, arguments=None):
    return {"cat": category, "name": name, "ts": start, "dur": duration, "args": arguments or {}}


def trace(*steps, rank=0, ranks=2, gap_us=1000, kernels=True, kernel_arguments=True):
    """Each step is a list of calls. The nth has a kernel of n x 100 us."""
    events = []
    for number, calls in enumerate(steps):
        begin = 4.4e12 + number * STEP_US
        events.append(event("user_annotation", f"ProfilerStep#{number}", begin, STEP_US - 1))
        events.append(event("gpu_user_annotation", f"ProfilerStep#{number}", begin + 5e4, 1))
        for i, arguments in enumerate(calls, 1):
            group = arguments["group"] or list(range(ranks))
            link = {"External id": len(events)}
            described = {"Group size": len(group), "Process Group Ranks": str(group)}
            described |= {"Process Group Name": str(group), **arguments, **link}
            start = begin + i * gap_us
            events.append(event("cpu_op", "record_param_comms", start, 5, described))
            events.append(event("cpu_op", "record_param_comms", start + 9, 1, call("wait")))
            if kernels:
                own = described if kernel_arguments else link
                events.append(event("kernel", "ncclDevKernel_Generic", start + 7, 100 * i, own))
    # The profiler writes thread after thread, not in the order of time.
    return {"distributedInfo": {"rank": rank, "world_size": ranks}, "traceEvents": events[::-1]}


def with_kernels(content, *names, step=0, us=400, category="kernel", **arguments):
    """Adds kernels that have no record to a step."""
    start = 4.4e12 + step * STEP_US + 50_000
    content["traceEvents"] += [event(category, name, start, us, arguments) for name in names]
    return content


def save(path, content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


DDP = [call("broadcast", 53, dtype="Long"), call("allreduce", 3000), call("allreduce", 1000)]
