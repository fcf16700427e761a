"""The messages and enum values of Heddle's gRPC API, generated from its protos."""

from .application_pb2 import *
from .cluster_pb2 import *
from .container_pb2 import *
from .event_pb2 import *
from .explanation_pb2 import *
from .log_pb2 import *
from .scheduler_pb2 import *
from .usage_pb2 import *
