package io.crossdock.cli.migrate.mosquitto;

import io.crossdock.api.Message;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.RunningSource;
import io.crossdock.cli.migrate.plan.Transfer;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Progress;
import io.crossdock.mqtt.bridge.BridgedMessages;
import io.crossdock.rest.codec.JsonForm;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.mqtt.MqttClient;
import io.vertx.mqtt.MqttClientOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Copies retained messages, as a subscriber with a clean session. A bridge would leave a session there, and on a second run
 * would put old values over newer ones.
 */
record RetainedCopy(RunningSource source, String namespace) implements Transfer {
    private static final String COUNT_TOPIC = "$SYS/broker/retained messages/count";
    private static final long ANSWER_SECONDS = 120;

    /** What it sent, and how many it says that it has. That figure may be some seconds old. */
    private record Snapshot(Map<String, Message> messages, long stated) {}

    long count() {
        return read().messages().size();
    }

    @Override
    public List<Tally> run(Dialog anywhere, Duration patience) {
        Dialog here = anywhere.in(namespace);
        long startNanos = System.nanoTime();
        Snapshot there = read();
        while (there.messages().size() < there.stated() && System.nanoTime() - startNanos < patience.toNanos()) {
            LockSupport.parkNanos(2_000_000_000);
            there = read();
        }
        Set<String> present = topics(here);
        List<Message> wanted = there.messages().values().stream()
                .filter(message -> !present.contains(message.address().toString()))
                .toList();
        List<String> refusals = publish(here, wanted);
        Set<String> after = topics(here);
        long unsent = there.stated() - there.messages().size();
        String problem = !refusals.isEmpty()
                ? refusals.size() + " were refused, such as " + refusals.get(0)
                : unsent > 0
                        ? "Mosquitto did not send " + unsent
                                + "; raise its max_queued_messages, and let the login read #"
                        : "";
        long total = Math.max(there.stated(), there.messages().size());
        return List.of(new Tally(
                "retained messages" + Plan.where(namespace),
                total,
                wanted.size() - refusals.size(),
                total,
                after.size(),
                problem));
    }

    private static Set<String> topics(Dialog here) {
        return here.pages("/v1/retained?filter=%23", "retained", Long.MAX_VALUE).stream()
                .map(message -> message.text("address"))
                .collect(Collectors.toSet());
    }

    /** Returns the refusals. Several requests run at once, so that they share the broker's syncs. */
    private static List<String> publish(Dialog here, List<Message> messages) {
        ExecutorService senders = Executors.newFixedThreadPool(5);
        List<String> refusals = new ArrayList<>();
        try (Progress progress = new Progress(here.shell(), "copied")) {
            List<CompletableFuture<String>> sent = messages.stream()
                    .map(message -> CompletableFuture.supplyAsync(() -> publish(here, message), senders))
                    .toList();
            for (int i = 0; i < sent.size(); i++) {
                Optional.of(sent.get(i).join())
                        .filter(refusal -> !refusal.isEmpty())
                        .ifPresent(refusals::add);
                progress.reach(i + 1L);
            }
        } finally {
            senders.shutdownNow();
        }
        return refusals;
    }

    private static String publish(Dialog here, Message message) {
        Map<String, Object> fields = JsonForm.write(message);
        fields.put("retain", true);
        try {
            here.send("POST", RestClient.sendPath(message.address()), fields);
            return "";
        } catch (Failure refused) {
            return Text.quote(message.address().name()) + ": " + refused.getMessage();
        }
    }

    private Snapshot read() {
        boolean tls = source.url().getScheme().equals("mqtts");
        MqttClientOptions options = new MqttClientOptions()
                .setMaxMessageSize(256 << 20)
                .setSsl(tls)
                .setHostnameVerificationAlgorithm("HTTPS");
        options.setVersion(5);
        if (!source.user().isEmpty()) {
            options.setUsername(source.user()).setPassword(source.password());
        }
        if (source.caFile() != null) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(source.trust())));
        }
        Vertx vertx = Vertx.vertx();
        try {
            MqttClient client = MqttClient.create(vertx, options);
            client.connect(
                            source.url().getPort() >= 0 ? source.url().getPort() : tls ? 8883 : 1883,
                            source.url().getHost())
                    .await(ANSWER_SECONDS, TimeUnit.SECONDS);
            return read(client);
        } catch (Exception sneaked) {
            // Vert.x throws a future's checked failure as it is.
            throw source.unreachable(sneaked);
        } finally {
            vertx.close().await();
        }
    }

    /** The answer to each request comes after the retained messages of the one before. */
    private static Snapshot read(MqttClient client) throws TimeoutException {
        Map<String, Message> all = new ConcurrentHashMap<>();
        Promise<Void> done = Promise.promise();
        client.publishHandler(publish -> {
            if (publish.isRetain()) {
                all.put(publish.topicName(), BridgedMessages.read(publish, System.currentTimeMillis()));
            }
        });
        client.closeHandler(gone -> done.tryFail("the connection was lost")).exceptionHandler(done::tryFail);
        client.unsubscribeCompletionHandler(id -> done.tryComplete());
        client.subscribe(Map.of("#", 0, "$SYS/#", 0))
                .compose(sent -> client.unsubscribe("#"))
                .onFailure(done::tryFail);
        done.future().await(ANSWER_SECONDS, TimeUnit.SECONDS);
        client.disconnect().await(ANSWER_SECONDS, TimeUnit.SECONDS);
        Message count = all.get(COUNT_TOPIC);
        String stated = count == null ? "" : Values.text(count.content().body());
        int withOwn = all.size();
        all.keySet().removeIf(topic -> topic.startsWith("$"));
        return new Snapshot(
                new TreeMap<>(all), stated.matches("\\d{1,18}") ? Long.parseLong(stated) - (withOwn - all.size()) : 0);
    }
}
