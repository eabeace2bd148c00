package io.crossdock.core.broker.admin;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Exchanges;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.core.broker.publish.SessionRouter;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a session's permissions on exchanges, and passes its requests on. */
public record SessionExchanges(Definitions definitions, ClientSession session, SessionRouter router)
        implements Exchanges {
    @Override
    public Future<Boolean> declare(ExchangeSpec spec) {
        return define(spec, false);
    }

    @Override
    public Future<Boolean> define(ExchangeSpec spec) {
        return define(spec, true);
    }

    private Future<Boolean> define(ExchangeSpec spec, boolean replace) {
        return manage(spec.name(), () -> {
            if (spec.alternate() != null) {
                // Whoever names an alternate exchange can read there what this exchange was sent.
                session.rights().check(Action.RECEIVE, Address.Exchange.named(spec.name()));
                session.access().checkSend(Address.Exchange.named(spec.alternate()));
            }
            return session.audited(
                    "exchange-defined", spec.name(), definitions.defineExchange(session.loop(), spec, replace));
        });
    }

    @Override
    public Future<Boolean> delete(String name, boolean ifUnused) {
        return manage(
                name,
                () -> session.audited(
                        "exchange-deleted", name, definitions.deleteExchange(session.loop(), name, ifUnused)));
    }

    @Override
    public @Nullable ExchangeSpec find(String name) {
        return definitions.catalog().exchanges().find(name);
    }

    @Override
    public List<ExchangeSpec> list() {
        return definitions.catalog().exchanges().all().stream()
                .filter(exchange -> session.rights().sees(Address.Exchange.named(exchange.name())))
                .sorted(Comparator.comparing(ExchangeSpec::name))
                .toList();
    }

    @Override
    public Future<Boolean> bind(ExchangeBinding binding) {
        return change(binding, true);
    }

    @Override
    public Future<Boolean> unbind(ExchangeBinding binding) {
        return change(binding, false);
    }

    private Future<Boolean> change(ExchangeBinding binding, boolean present) {
        return Calls.attempt(() -> {
            Address destination = binding.destination();
            session.limits().address(new Address.Exchange(binding.source(), binding.key()));
            session.access().checkBindFrom(binding);
            QueueDefinition queue =
                    destination instanceof Address.Queue ? definitions.catalog().queue(destination.name()) : null;
            QueueSpec.Kind kind =
                    queue == null ? QueueSpec.Kind.ORDINARY : queue.spec().kind();
            switch (kind) {
                case ORDINARY -> session.rights().checkBindTo(destination);
                case TEMPORARY -> {
                    session.temporaryQueues().checkOwned(destination.name());
                    if (session.rights().hasOnlyExpressions()) {
                        session.rights().checkBindTo(destination);
                    }
                }
                case SUBSCRIPTION ->
                    throw Refusal.forbidden(
                            Text.quote(destination.name()) + " backs a subscription, and cannot be bound");
            }
            Future<Boolean> changed = definitions.bind(session.loop(), session.owner(), binding, present);
            String what = new Address.Exchange(binding.source(), binding.key()) + " to " + destination;
            return kind == QueueSpec.Kind.TEMPORARY
                    ? changed
                    : session.audited(present ? "bound" : "unbound", what, changed);
        });
    }

    @Override
    public Future<List<ExchangeBinding>> bindings(String name) {
        return session.rights().sees(Address.Exchange.named(name))
                ? definitions.bindings(session.loop(), name)
                : Future.failedFuture(session.rights().forbidden("see the exchange " + Text.quote(name)));
    }

    @Override
    public boolean reaches(Message message) {
        session.checkPublish(message.address());
        return !definitions.catalog().exists(message.address())
                || router.route(message).reaches(log -> true);
    }

    private Future<Boolean> manage(String name, Supplier<Future<Boolean>> request) {
        return Calls.attempt(() -> {
            Address address = Address.Exchange.named(name);
            session.limits().address(address);
            session.rights().check(Action.MANAGE, address);
            return request.get();
        });
    }
}
