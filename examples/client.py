"""Post a list to the service, and keep the decoder's text if the service is away."""

from rescorer.client import Client

HYPOTHESES = [
    {"text": "turn of the lights", "score": -4.0},
    {"text": "turn off the lights", "score": -4.3},
]

if __name__ == "__main__":
    with Client() as client:
        print(client.best_text({"hypotheses": HYPOTHESES}))
