"""The yardstick of build-time.ts: the same build through NVIDIA's Python bindings. Takes one JSON argument."""
import importlib
import json
import sys

job = json.loads(sys.argv[1])
trt = importlib.import_module(job["module"])
logger = trt.Logger(trt.Logger.ERROR)
builder = trt.Builder(logger)
network = builder.create_network(0)
parser = trt.OnnxParser(network, logger)
if not parser.parse_from_file(job["model"]):
    sys.exit(str(parser.get_error(0)))
config = builder.create_builder_config()
for ranges in job["profiles"]:
    profile = builder.create_optimization_profile()
    for each in ranges:
        profile.set_shape(each["name"], each["min"], each["opt"], each["max"])
    config.add_optimization_profile(profile)
plan = builder.build_serialized_network(network, config)
if plan is None:
    sys.exit("The build failed.")
with open(job["engine"], "wb") as file:
    file.write(plan)
