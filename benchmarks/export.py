"""Times the export of a 12-domain model, and weighs it against its weights."""

from benchmarks.measuring import command, header, row, scratch, seconds
from benchmarks.untrained import DCGAN, DENSE, RESNET, run_without_data

DOMAINS = 12
CASES = {
    "vectors": ((100,), DENSE),
    "small pictures": ((28, 28, 1), DCGAN),
    "ResNet, resized": ((128, 128, 3), RESNET),
    "ResNet, tiled": ((128, 128, 3), (*RESNET, "data.fit=crop")),
}


def main() -> None:
    header("Model", "Whole command, s", "Weights, MB", "Export, MB")
    for name, (shape, overrides) in CASES.items():
        with scratch() as folder:
            run = run_without_data(folder / "run", DOMAINS, shape, overrides)
            taken = seconds(command, "mmi_tf.export", run.path, "--to", folder / "models")
            size = sum(path.stat().st_size for path in (folder / "models").rglob("*") if path.is_file())
            row(name, taken, run.weights_file.stat().st_size / 1e6, size / 1e6)


if __name__ == "__main__":
    main()
