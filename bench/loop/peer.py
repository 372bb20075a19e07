"""Runs mini-swe-agent in this folder, with its own prompts, against the model at a URL."""

import sys
from pathlib import Path

from minisweagent import __version__
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel


def main(url: str, request: str, trajectory: str) -> None:
    config = get_config_from_spec("mini.yaml")
    connection = {"api_base": url, "api_key": "none"}
    scripted = {"model_name": "openai/scripted", "cost_tracking": "ignore_errors"}
    model = LitellmModel(**config["model"] | scripted | {"model_kwargs": connection})
    agent = DefaultAgent(
        model,
        LocalEnvironment(**config["environment"]),
        **config["agent"] | {"output_path": Path(trajectory)},
    )
    agent.run(request)
    print(__version__)


if __name__ == "__main__":
    main(*sys.argv[1:])
