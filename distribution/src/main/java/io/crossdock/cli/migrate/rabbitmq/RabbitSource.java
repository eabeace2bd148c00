package io.crossdock.cli.migrate.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.admin.RabbitDefinitions;
import io.crossdock.api.Address;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.migrate.plan.Backlog;
import io.crossdock.cli.migrate.plan.BridgeTransfer;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.RunningSource;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.rest.codec.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads RabbitMQ's definitions from a file or from its management API, which also tells what its queues hold. */
public final class RabbitSource {
    /** RabbitMQ collects its figures every five seconds. */
    private static final Duration LAG = Duration.ofSeconds(6);

    private final Plan plan;
    private final @Nullable RunningSource running;
    private @Nullable HttpClient http;

    public RabbitSource(Plan plan, @Nullable RunningSource running) {
        this.plan = plan;
        this.running = running;
    }

    public void read(@Nullable Path file, @Nullable URI amqp) {
        if (file == null && running == null) {
            throw Failure.usage("give a file of definitions, or the running broker in --from");
        }
        Doc exported = file != null ? Doc.read(file) : new Doc(Json.object(get("definitions"), "its answer"));
        if (!RabbitDefinitions.looksLikeOne(exported.fields())) {
            throw Failure.usage((file != null ? file : running)
                    + ": these are not RabbitMQ's definitions; 'rabbitmqctl export_definitions' writes those");
        }
        RabbitDefinitions converted = new RabbitDefinitions(exported.fields(), plan.target);
        plan.defineAll(converted.document(Namespace.DEFAULT));
        converted.differences().forEach(plan::differs);
        converted.omissions().forEach(plan::cannotCome);
        if (!plan.target.equals(Namespace.DEFAULT)) {
            plan.differs("the virtual host / is the namespace " + plan.target
                    + " for these users; set amqp.namespace for any others");
        }
        if (running == null) {
            plan.cannotCome("messages: only with --from");
        } else {
            planBacklogs(running, converted, amqp != null ? amqp : listener(running));
        }
    }

    private URI listener(RunningSource source) {
        List<Doc> listeners = new Doc(Json.object(get("overview"), "its answer")).children("listeners");
        boolean tls = source.url().getScheme().equals("https")
                && listeners.stream().anyMatch(each -> each.text("protocol").equals("amqp/ssl"));
        long port = listeners.stream()
                .filter(each -> each.text("protocol").equals(tls ? "amqp/ssl" : "amqp"))
                .mapToLong(each -> each.number("port"))
                .findFirst()
                .orElseThrow(() -> Failure.usage("it tells of no AMQP listener; name one with --amqp"));
        return URI.create((tls ? "amqp091s://" : "amqp091://") + source.url().getHost() + ":" + port);
    }

    private void planBacklogs(RunningSource source, RabbitDefinitions converted, URI listener) {
        Map<String, String> namespaces = new HashMap<>();
        converted.virtualHosts().forEach((namespace, virtualHost) -> namespaces.put(virtualHost, namespace));
        Map<List<?>, Backlog> backlogs = new LinkedHashMap<>();
        long messages = 0;
        for (Doc queue : queues()) {
            String namespace = namespaces.getOrDefault(queue.text("vhost"), "");
            String name = queue.text("name");
            String about =
                    Text.quote(name) + Plan.where(namespace.isEmpty() ? Text.quote(queue.text("vhost")) : namespace);
            boolean stream = queue.text("type").equals("stream");
            if (!plan.has(namespace, stream ? "logs" : "queues", name) || queue.flag("auto_delete")) {
                if (queue.number("messages") > 0) {
                    plan.cannotCome("the " + queue.number("messages") + " messages of " + about + ": "
                            + (queue.flag("auto_delete")
                                    ? "a move that was cut short would delete this auto-delete queue there"
                                    : "the queue does not come"));
                }
                continue;
            }
            Map<String, Object> bridge = source.bridge(listener, (stream ? "stream://" : "queue://") + name);
            bridge.put("options", Map.of("virtualHost", queue.text("vhost")));
            backlogs.put(
                    queue.cells("vhost", "name"),
                    new Backlog(namespace, stream ? new Address.Log(name) : new Address.Queue(name), bridge));
            messages += queue.number("messages");
            if (stream) {
                plan.differs(
                        "streams are copied, and number their messages from 0; offsets that consumers have stored there stay there");
            } else if (queue.number("consumers") > 0) {
                plan.differs(about + " has consumers there, which compete with the move");
            }
        }
        if (!backlogs.isEmpty()) {
            plan.differs("a moved message's time to live starts again, and it gains the header crossdock-bridges");
            plan.transfer(
                    "the messages of " + backlogs.size() + " queues and streams (" + messages
                            + " at its last count), from " + listener
                            + "; those of a queue leave RabbitMQ once they are stored here",
                    new BridgeTransfer(List.copyOf(backlogs.values()), () -> count(backlogs), LAG));
        }
    }

    private Map<Backlog, Long> count(Map<List<?>, Backlog> backlogs) {
        Map<Backlog, Long> counts = new HashMap<>();
        for (Doc queue : queues()) {
            Backlog backlog = backlogs.get(queue.cells("vhost", "name"));
            if (backlog != null) {
                // Without its statistics RabbitMQ gives no count, and that must not pass for an empty queue.
                counts.put(backlog, queue.has("messages") ? queue.number("messages") : 1);
            }
        }
        return counts;
    }

    private List<Doc> queues() {
        Object all = get("queues?enable_queue_totals=true&columns=vhost,name,type,auto_delete,messages,consumers");
        return Json.array(all, "its answer").stream()
                .map(queue -> new Doc(Json.object(queue, "a queue")))
                .toList();
    }

    private @Nullable Object get(String path) {
        RunningSource source = requireNonNull(running);
        if (http == null) {
            HttpClient.Builder builder =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(Duration.ofSeconds(10));
            http = (source.caFile() == null ? builder : builder.sslContext(ClientOptions.trusting(source.caFile())))
                    .build();
        }
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create(source.url().toString().replaceFirst("/api$", "") + "/api/" + path))
                .header(
                        "Authorization",
                        "Basic "
                                + Base64.getEncoder()
                                        .encodeToString((source.user() + ":" + source.password()).getBytes(UTF_8)))
                .timeout(Duration.ofMinutes(2))
                .build();
        try {
            HttpResponse<byte[]> answer = http.send(request, HttpResponse.BodyHandlers.ofByteArray());
            if (answer.statusCode() == 401) {
                throw new Failure(
                        Exit.DENIED,
                        source
                                + " refuses the login; give an administrator's in --source-user and CROSSDOCK_SOURCE_PASSWORD");
            } else if (answer.statusCode() != 200) {
                throw new IOException(
                        "it answered with the status " + answer.statusCode() + "; is it RabbitMQ's management port?");
            }
            return Json.parse(answer.body());
        } catch (IOException | InterruptedException | Refusal e) {
            throw source.unreachable(e);
        }
    }
}
