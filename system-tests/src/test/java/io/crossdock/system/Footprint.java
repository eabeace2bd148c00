package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a broker process holds, sampled over time. It needs Linux, and native memory tracking in that JVM. */
final class Footprint {
    /** Each may end a twentieth higher, plus its slack: the steps in which it is taken and given back. */
    enum Gauge {
        HEAP_KIB(512),
        DIRECT_KIB(2 << 10),
        FILES(8),
        THREADS(4),
        DISK_KIB(16 << 10);

        private final long slack;

        Gauge(long slack) {
            this.slack = slack;
        }
    }

    private final BrokerProcess broker;
    private final long pid;
    private final List<Map<Gauge, Long>> samples = new ArrayList<>();
    private String report = "";

    Footprint(BrokerProcess broker, Program process) throws IOException {
        this.broker = broker;
        this.pid = process.handle().pid();
        Files.writeString(broker.folder().resolve("commands"), "GC.class_histogram\nVM.native_memory summary\n");
    }

    /** The histogram collects the whole heap first. The JVM counts direct buffers as "Other", whoever allocates them. */
    Map<Gauge, Long> measure() {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        report = broker.launch(jcmd, String.valueOf(pid), "-f", "commands").result();
        return new EnumMap<>(Map.of(
                Gauge.HEAP_KIB,
                number("(?m)^Total +\\d+ +(\\d+)") >> 10,
                Gauge.DIRECT_KIB,
                number("Other \\(reserved=\\d+KB, committed=(\\d+)KB"),
                Gauge.FILES,
                (long) new File("/proc/" + pid + "/fd").list().length,
                Gauge.THREADS,
                (long) new File("/proc/" + pid + "/task").list().length,
                Gauge.DISK_KIB,
                sizeBytes(broker.data().toFile()) >> 10));
    }

    Map<Gauge, Long> sample() {
        samples.add(measure());
        return samples.get(samples.size() - 1);
    }

    /** The classes on the heap at the last measurement. */
    String report() {
        return report;
    }

    private long number(String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(report);
        assertThat(found.find()).as("%s in %s", pattern, report).isTrue();
        return Long.parseLong(found.group(1));
    }

    /** Files come and go meanwhile, and one that has gone has no length. */
    private static long sizeBytes(File file) {
        File[] inside = file.listFiles();
        return inside == null
                ? file.length()
                : Stream.of(inside).mapToLong(Footprint::sizeBytes).sum();
    }

    /** The medians of the first, second or last third of the samples, counted from zero. */
    Map<Gauge, Long> third(int which) {
        Map<Gauge, Long> medians = new EnumMap<>(Gauge.class);
        for (Gauge gauge : Gauge.values()) {
            List<Long> values = samples.subList(samples.size() * which / 3, samples.size() * (which + 1) / 3).stream()
                    .map(sample -> sample.get(gauge))
                    .sorted()
                    .toList();
            medians.put(gauge, values.get(values.size() / 2));
        }
        return medians;
    }

    static List<Gauge> grown(Map<Gauge, Long> before, Map<Gauge, Long> after) {
        return Stream.of(Gauge.values())
                .filter(gauge -> after.get(gauge) > before.get(gauge) * 21 / 20 + gauge.slack)
                .toList();
    }
}
