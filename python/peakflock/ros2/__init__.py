"""A driver for `peakflock vehicle` on ROS 2. `python -m peakflock.ros2 --help` lists its options."""
