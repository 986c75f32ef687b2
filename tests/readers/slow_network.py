"""Runs a shell script on a network where every ping takes 0.7 s. Start it with `unshare -rn`."""

import fcntl
import os
import struct
import subprocess
import sys
import threading

DELAY_SECONDS = 0.7
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001
ICMP, ECHO_REQUEST = 1, 8


def reply_to(request):
    header, echo = request[:20], request[20:]
    # The type goes from 8 to 0, so the checksum rises by as much.
    total = int.from_bytes(echo[2:4]) + (ECHO_REQUEST << 8)
    checksum = ((total & 0xFFFF) + (total >> 16)).to_bytes(2)
    return header[:12] + header[16:] + header[12:16] + b"\0\0" + checksum + echo[4:]


def answer(tunnel):
    while packet := os.read(tunnel, 2000):
        if (packet[0], packet[9], packet[20]) == (0x45, ICMP, ECHO_REQUEST):
            threading.Timer(DELAY_SECONDS, os.write, [tunnel, reply_to(packet)]).start()


if __name__ == "__main__":
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH", b"slow", TUN_WITHOUT_HEADER))
    subprocess.run(
        "ip address add 192.0.2.99/24 dev slow && ip link set slow up", shell=True, check=True
    )
    threading.Thread(target=answer, args=[tunnel], daemon=True).start()
    subprocess.run(["bash", "-c", sys.argv[1]], check=True)
