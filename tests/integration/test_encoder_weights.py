from loopback import serve


def test_a_local_rule_fetches_each_of_i3ds_checkpoints_and_checks_rafts(workflow, tmp_path):
    asked = []

    def respond(request):
        asked.append(request.path)
        request.reply(b"not the published file")

    with serve(respond) as mirror:
        environment = {"VIDGLOSS_MIRROR": mirror, "TORCH_HOME": str(tmp_path / "torch")}
        printed = workflow(tmp_path, "results/paper/weights/i3d.txt", env=environment, fails=True)
    names = ["model_rgb.pth", "model_flow.pth", "raft_large_C_T_SKHT_V1-0b8c9e55.pth"]
    assert asked == [f"/weights/{name}" for name in names]
    assert "not 0b8c9e55. Delete it" in printed
