"""Times LabelImg as bench_editor times our window: peer_labelimg.py LABELIMG_FOLDER open|step IMAGES"""

import json
import statistics
import sys
import time

from PyQt5.QtWidgets import QApplication

sys.path.insert(0, sys.argv[1])
import labelImg  # noqa: E402


def main() -> None:
    application = QApplication([])
    window = labelImg.MainWindow(None, f"{sys.argv[1]}/data/predefined_classes.txt", sys.argv[3])
    window.resize(1366, 768)
    window.show()
    application.processEvents()
    times = []
    for step in range(1 if sys.argv[2] == "open" else 16):
        start = time.perf_counter()
        if step == 0:
            window.import_dir_images(sys.argv[3])
        else:
            window.open_next_image()
        application.processEvents()
        times.append((time.perf_counter() - start) * 1000)
    print(json.dumps({f"{sys.argv[2]}_ms": statistics.median(times)}))


if __name__ == "__main__":
    main()
