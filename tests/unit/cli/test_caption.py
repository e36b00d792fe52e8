"""The real command with the real encoders, fed through a pipe that stays open."""

import json
import select
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest
from sample_videos import numbered_video
from stored_captioners import save_captioner

from vidgloss.media.encoders import encoder_spec, load_encoder


@pytest.mark.parametrize(("ending", "status"), [("Ctrl-C", 130), ("closed output", 141)])
def test_the_first_caption_comes_before_the_input_ends_and_ffmpeg_ends_with_us(tmp_path, ending, status):
    model = save_captioner(tmp_path / "model", {"video": encoder_spec("clip-b32"), "audio": encoder_spec("logmel")})
    load_encoder("clip-b32").fetch()  # or the command would say that it downloads
    stream = numbered_video(tmp_path / "a.mkv", 20, "-c:a", "aac", "-b:a", "8k", "-ar", 8000, tone=440).read_bytes()
    command = [sys.executable, "-m", "vidgloss", "caption", model, "-", "--starts", "1,15", "--threshold", "0"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    hear_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"
    with subprocess.Popen([*command, "--format", "jsonl"], bufsize=0, preexec_fn=hear_interrupts, **pipes) as process:
        try:
            process.stdin.write(stream[: len(stream) // 2])
            assert select.select([process.stdout], [], [], 300)[0]
            first = json.loads(process.stdout.readline() or process.stderr.read())
            assert (first["start"], first["emitted"], first["fired"]) == (1, 1.2, True)
            (ffmpeg,) = psutil.Process(process.pid).children()
            if ending == "Ctrl-C":
                process.send_signal(signal.SIGINT)
            else:
                process.stdout.close()
                process.stdin.write(stream[len(stream) // 2 :])
            assert process.wait(300) == status
        finally:
            process.kill()
        assert not ffmpeg.is_running()
        assert process.stderr.read() == b""
