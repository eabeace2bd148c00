package io.crossdock.core.engine.disk;

import io.crossdock.api.Quantities;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds publishers back while the disk is low. It also keeps a reserve file, and gives that up when a write fails, so
 * that the settlements and checkpoints which free space can still be written. Never called on an event loop.
 */
public final class FreeSpace {
    private static final Logger LOG = LoggerFactory.getLogger(FreeSpace.class);
    private static final String RESERVE = "reserve";

    private final Disk disk;
    private final Pressure pressure;
    private final long minFreeBytes;
    private final long reserveBytes;
    private volatile boolean reserved;
    private volatile boolean low;
    private volatile boolean tight;
    private volatile long standbyBytes;

    public FreeSpace(Disk disk, Pressure pressure, long minFreeBytes, long reserveBytes) {
        this.disk = disk;
        this.pressure = pressure;
        this.minFreeBytes = minFreeBytes;
        this.reserveBytes = reserveBytes;
    }

    public boolean isLow() {
        return low;
    }

    /** Lets each journal keep so much for a standby that is away. Zero says that there is no standby. */
    public void keepForStandby(long sizeBytes) {
        standbyBytes = sizeBytes;
    }

    public long standbyBytes() {
        return standbyBytes;
    }

    /** Whether the disk is nearly low, so that nothing is kept for a standby. Publishers never wait for one. */
    public boolean isTight() {
        return tight || low;
    }

    public void check() {
        try {
            tight = standbyBytes > 0 && disk.freeBytes() < 2 * minFreeBytes + disk.totalBytes() / 50;
            setLow(disk.freeBytes() < minFreeBytes + (low && !reserved ? reserveBytes : 0));
        } catch (IOException e) {
            LOG.warn("Cannot tell how much disk is free: {}", e.toString());
        }
    }

    /** Slow, so it runs in the background. */
    public void fillReserve() {
        if (reserved || low) {
            return;
        }
        try (DiskFile file = disk.openOrCreate(RESERVE)) {
            long missing = reserveBytes - file.size();
            if (missing > 0 && disk.freeBytes() >= minFreeBytes + missing) {
                file.writeZeros(file.size(), missing);
            }
            reserved = file.size() >= reserveBytes;
        } catch (IOException e) {
            writeFailed(e);
        }
    }

    public void writeFailed(IOException cause) {
        if (!low) {
            LOG.warn("A write failed, and will be tried again: {}", cause.toString());
        }
        setLow(true);
        try {
            disk.delete(RESERVE);
            reserved = false;
        } catch (IOException e) {
            LOG.warn("Cannot give up the reserve file: {}", e.toString());
        }
    }

    private synchronized void setLow(boolean value) {
        low = value;
        if (pressure.holdAll(this, value)) {
            LOG.warn(
                    value
                            ? "Free disk is below limits.minFreeDisk ({}): publishers wait"
                            : "Free disk is above {} again",
                    Quantities.size(minFreeBytes));
        }
    }
}
