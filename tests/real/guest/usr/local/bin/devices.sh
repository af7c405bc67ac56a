#!/bin/sh
# Prints CUDA_VISIBLE_DEVICES, and then the devices that this process may open.
printf '%s' "${CUDA_VISIBLE_DEVICES:-none}"
for device in nvidia5 nvidia7 nvidia4 nvidiactl cxi0 hfi1_0; do
  case $(LC_ALL=C head -c0 "/dev/$device" 2>&1) in
    *'No such device or address') printf ' %s' "$device" ;;
    *'Operation not permitted') ;;
    *) printf ' neither-allowed-nor-denied:%s' "$device" ;;
  esac
done
echo
