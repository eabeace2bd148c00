package io.crossdock.amqp.v091.management;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.Digests;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.JsonApi;
import io.vertx.core.Future;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Bindings. A list also has the one that each queue has, by its name, from the default exchange. */
final class BindingRoutes {
    private static final String BETWEEN = "bindings/{vhost}/e/{source}/{kind}/{destination}";

    private BindingRoutes() {}

    static Stream<Route> all() {
        return Stream.concat(
                Route.lists("bindings", visit -> visit.list(host -> list(host, any -> true))),
                Stream.of(
                        Route.of(
                                "GET queues/{vhost}/{name}/bindings",
                                visit -> visit.list(
                                        host -> list(host, QueueRoutes.require(host, visit.get("name"))::equals))),
                        Route.of(
                                "GET exchanges/{vhost}/{name}/bindings/destination",
                                visit -> visit.list(host -> list(host, exchange(host, visit.get("name"))::equals))),
                        Route.of(
                                "GET exchanges/{vhost}/{name}/bindings/source",
                                visit -> visit.list(host -> from(
                                        host, exchange(host, visit.get("name")).name(), any -> true))),
                        Route.of("GET " + BETWEEN, visit -> visit.list(host -> between(visit, host))),
                        Route.of(
                                "POST " + BETWEEN,
                                visit -> visit.inHost(
                                        host -> bind(host, visit.get("source"), destination(visit, host), visit.body))),
                        Route.of(
                                "GET " + BETWEEN + "/{key}",
                                visit -> visit.inHost(
                                        host -> pick(visit, host).map(binding -> describe(host, binding)))),
                        Route.of(
                                "DELETE " + BETWEEN + "/{key}",
                                visit -> visit.inHost(host -> pick(visit, host)
                                        .compose(host.session().exchanges()::unbind)
                                        .mapEmpty()))));
    }

    static Address exchange(Host host, String name) {
        return Address.Exchange.named(
                ExchangeMethods.require(host.session(), host.names(), name).name());
    }

    private static Address destination(Visit visit, Host host) {
        return switch (visit.get("kind")) {
            case "q" -> QueueRoutes.require(host, visit.get("destination"));
            case "e" -> exchange(host, visit.get("destination"));
            default -> throw Refusal.notFound("a binding leads to q, a queue, or to e, an exchange");
        };
    }

    static Future<List<Item>> list(Host host, Predicate<Address> destinations) {
        Stream<String> sources = Stream.concat(
                Stream.of(ExchangeSpec.BY_NAME),
                host.session().exchanges().list().stream().map(ExchangeSpec::name));
        return Visit.gather(sources.distinct(), source -> from(host, source, destinations));
    }

    private static Future<List<Item>> between(Visit visit, Host host) {
        return from(host, exchange(host, visit.get("source")).name(), destination(visit, host)::equals);
    }

    private static Future<List<Item>> from(Host host, String source, Predicate<Address> destinations) {
        Future<List<ExchangeBinding>> all = source.equals(ExchangeSpec.BY_NAME)
                ? Future.succeededFuture(QueueRoutes.addresses(host)
                        .map(queue -> ExchangeBinding.of(source, queue, queue.name()))
                        .toList())
                : host.session().exchanges().bindings(source);
        return all.map(bindings -> bindings.stream()
                .filter(binding -> destinations.test(binding.destination()))
                .map(binding -> describe(host, binding))
                .toList());
    }

    private static Item describe(Host host, ExchangeBinding binding) {
        return Item.of("vhost", host.name())
                .and("source", VirtualHost.exchange(Address.Exchange.named(binding.source())))
                .and("destination", binding.destination().name())
                .and("destination_type", binding.destination() instanceof Address.Exchange ? "exchange" : "queue")
                .and("routing_key", binding.key())
                .and("arguments", ExchangeMethods.arguments(binding))
                .and("properties_key", propertiesKey(binding));
    }

    /** Tells the bindings between two ends apart: by the key, and by a digest of any arguments. */
    private static String propertiesKey(ExchangeBinding binding) {
        String key = encode(binding.key());
        return !binding.attribute().isEmpty()
                ? key + "~" + Digests.fingerprint(binding.attribute())
                : key.isEmpty() ? "~" : key;
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("*", "%2A");
    }

    /** Some clients give the routing key itself. */
    private static Future<ExchangeBinding> pick(Visit visit, Host host) {
        Address destination = destination(visit, host);
        String key = visit.get("key");
        return host.session()
                .exchanges()
                .bindings(exchange(host, visit.get("source")).name())
                .map(all -> {
                    List<ExchangeBinding> between = all.stream()
                            .filter(binding -> binding.destination().equals(destination))
                            .toList();
                    return Visit.found(
                            Stream.concat(
                                    between.stream()
                                            .filter(binding ->
                                                    propertiesKey(binding).equals(key)),
                                    between.stream()
                                            .filter(binding ->
                                                    binding.attribute().isEmpty()
                                                            && binding.key().equals(key))),
                            "binding");
                });
    }

    static Future<?> bind(Host host, String source, Address destination, Document fields) {
        ExchangeSpec exchange =
                ExchangeMethods.require(host.session(), host.names(), ExchangeMethods.notDefault(source));
        if (destination instanceof Address.Exchange) {
            ExchangeMethods.notDefault(destination.name());
        }
        ExchangeBinding binding = ExchangeMethods.binding(
                exchange, destination, fields.text("routing_key", ""), fields.table("arguments"));
        String location = encode(destination.name()) + "/"
                + encode(propertiesKey(binding)).replace("%7E", "~");
        return host.session()
                .exchanges()
                .bind(binding)
                .map(new JsonApi.Answer(201, null, Map.of("Location", location)));
    }
}
