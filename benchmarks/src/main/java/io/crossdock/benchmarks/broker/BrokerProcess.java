package io.crossdock.benchmarks.broker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads a process's costs from Linux's /proc. CPU and resident memory include those of the other nodes of its cluster. */
public record BrokerProcess(long pid, List<BrokerProcess> others) {
    /** Linux reports CPU time in hundredths of a second, whatever the kernel's own tick. */
    private static final long MICROS_PER_TICK = 10_000;

    public BrokerProcess(long pid) {
        this(pid, List.of());
    }

    /** User and system time of all threads, those of the garbage collector and the JIT included. */
    public long cpuMicros() throws IOException {
        long micros = cpuMicros(Files.readString(file("stat")));
        for (BrokerProcess other : others) {
            micros += other.cpuMicros();
        }
        return micros;
    }

    static long cpuMicros(String stat) {
        // Fields 14 and 15. Field 2 is the command in parentheses, which may hold anything.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) * MICROS_PER_TICK;
    }

    public double residentMib() throws IOException {
        double mib = Commands.number("VmRSS:\\s+(\\d+) kB", Files.readString(file("status"))) / 1024.0;
        for (BrokerProcess other : others) {
            mib += other.residentMib();
        }
        return mib;
    }

    public boolean isJvm() throws IOException {
        return Files.readSymbolicLink(file("exe")).endsWith("java");
    }

    /** Forces a full collection in a JVM, and adds up what is left. */
    public double liveHeapMib() throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        String histogram = Commands.run(jcmd, Long.toString(pid), "GC.class_histogram");
        return Commands.number("(?m)^Total\\s+\\d+\\s+(\\d+)", histogram) / (1024.0 * 1024);
    }

    private Path file(String name) {
        return Path.of("/proc", Long.toString(pid), name);
    }
}
