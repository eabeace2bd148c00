package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.system.Footprint.Gauge;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The packaged broker under {@link SoakLoad} for -Dsoak.minutes, which the profile "soak" sets. The first third warms it
 * up, and the last third must hold no more than the second. Netty tracks every buffer, and logs a leak as an error.
 */
@EnabledIfSystemProperty(named = "soak.minutes", matches = "[1-9]\\d*", disabledReason = "it runs in the profile soak")
class SoakTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    @Timeout(value = 2, unit = TimeUnit.DAYS)
    void memoryFilesAndDiskLevelOff() throws Exception {
        int minutes = Integer.getInteger("soak.minutes");
        Certificates certificates = Certificates.create(broker.folder());
        broker.setVariable(
                "JAVA_OPTS",
                "-Xmx256m -XX:NativeMemoryTracking=summary -Dio.netty.leakDetection.level=paranoid"
                        + " -Dio.netty.leakDetection.targetRecords=1");
        Program process = broker.start(
                SoakLoad.SETTINGS.stream().map(setting -> "--set=" + setting).toArray(String[]::new));
        Footprint footprint = new Footprint(broker, process);

        SoakLoad load = new SoakLoad(broker, certificates);
        try (load) {
            load.start();
            Instant start = Instant.now();
            int samples = Math.min(60, minutes * 6);
            for (int sample = 1; sample <= samples; sample++) {
                Instant due = start.plusSeconds(minutes * 60L * sample / samples);
                TimeUnit.MILLISECONDS.sleep(Duration.between(Instant.now(), due).toMillis());
                System.out.println(Duration.between(start, due) + " " + footprint.sample());
                Files.writeString(Path.of("target", "soak-heap-" + sample * 3 / samples + ".txt"), footprint.report());
            }
        }
        System.out.println(load.done + "\nsecond third " + footprint.third(1) + "\nlast third " + footprint.third(2));
        String metrics = broker.request("GET", "/metrics", "").body();
        metrics.lines()
                .filter(line -> line.matches("crossdock_(events|disconnects|refusals)_total.*"))
                .forEach(System.out::println);

        assertThat(load.failures).isEmpty();
        assertThat(load.done.values()).allMatch(count -> count > 0);
        assertThat(metrics).containsPattern("mqtt.slowClients.disconnected\"} [1-9]");
        assertNoticesPlantedLeaks(footprint);
        assertThat(process.err()).doesNotContain("LEAK");
        assertThat(Footprint.grown(footprint.third(1), footprint.third(2)))
                .as("still growing; compare target/soak-heap-*.txt")
                .isEmpty();
    }

    /**
     * The names of retained topics fill the heap, a log fills the disk, and half-sent frames hold sockets and buffers. The
     * broker is still giving back what the load held, so each leak must outweigh that.
     */
    private void assertNoticesPlantedLeaks(Footprint footprint) throws Exception {
        Map<Gauge, Long> before = footprint.measure();
        int messageKib = 900;
        long messages = before.get(Gauge.DISK_KIB) / messageKib + 100;
        broker.rest("PUT", "/v1/logs/leak", "{\"topics\": [\"leak/#\"]}");
        Door.mqtt(new Door.Login(broker::port, null, null), client -> {
            for (int i = 0; i < messages; i++) {
                client.publish("leak/" + i, new byte[messageKib << 10], 1, false);
            }
            for (int i = 0; i < 400; i++) {
                client.publish("retained/" + i + "x".repeat(50_000), new byte[1], 1, true);
            }
        });
        List<Socket> held = new ArrayList<>();
        try {
            for (int i = 0; i < 60; i++) {
                held.add(new Socket(InetAddress.getLoopbackAddress(), broker.port("kafka")));
                held.get(i).getOutputStream().write(HostileInputTest.OPENINGS.get("kafka"));
                held.get(i).getOutputStream().write(new byte[230 << 10]);
            }
            Map<Gauge, Long> after = footprint.measure();
            System.out.println("planted leaks: from " + before + " to " + after);
            assertThat(Footprint.grown(before, after))
                    .contains(Gauge.HEAP_KIB, Gauge.DIRECT_KIB, Gauge.FILES, Gauge.DISK_KIB);
            assertThat(footprint.report()).as("buffers that Netty tracks").contains("LeakAwareByteBuf");
        } finally {
            for (Socket socket : held) {
                socket.close();
            }
        }
    }
}
