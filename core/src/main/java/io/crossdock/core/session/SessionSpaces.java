package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.SpaceBinding;
import io.crossdock.api.SpaceSpec;
import io.crossdock.api.Spaces;
import io.crossdock.api.Text;
import io.crossdock.core.definitions.QueueDefinition;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.security.Action;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a session's permissions on spaces, and passes its requests on. */
record SessionSpaces(Node node, ClientSession session, Publisher publisher) implements Spaces {
    @Override
    public Future<Boolean> declare(SpaceSpec spec) {
        return define(spec, false);
    }

    @Override
    public Future<Boolean> define(SpaceSpec spec) {
        return define(spec, true);
    }

    private Future<Boolean> define(SpaceSpec spec, boolean replace) {
        return manage(spec.name(), () -> {
            if (spec.alternate() != null) {
                // Whoever names it can read there what this one was sent.
                session.rights().check(Action.RECEIVE, Address.Space.named(spec.name()));
                session.access().checkSend(Address.Space.named(spec.alternate()));
            }
            return session.audited(
                    "exchange-defined", spec.name(), node.definitions.defineSpace(session.loop(), spec, replace));
        });
    }

    @Override
    public Future<Boolean> delete(String name, boolean ifUnused) {
        return manage(
                name,
                () -> session.audited(
                        "exchange-deleted", name, node.definitions.deleteSpace(session.loop(), name, ifUnused)));
    }

    @Override
    public @Nullable SpaceSpec find(String name) {
        return node.catalog.spaces().find(name);
    }

    @Override
    public List<SpaceSpec> list() {
        return node.catalog.spaces().all().stream()
                .filter(space -> session.rights().sees(Address.Space.named(space.name())))
                .sorted(Comparator.comparing(SpaceSpec::name))
                .toList();
    }

    @Override
    public Future<Boolean> bind(SpaceBinding binding) {
        return change(binding, true);
    }

    @Override
    public Future<Boolean> unbind(SpaceBinding binding) {
        return change(binding, false);
    }

    private Future<Boolean> change(SpaceBinding binding, boolean present) {
        return Calls.attempt(() -> {
            Address destination = binding.destination();
            node.checks.address(new Address.Space(binding.source(), binding.key()));
            session.access().checkBindFrom(binding);
            QueueDefinition queue =
                    destination instanceof Address.Queue ? node.catalog.queue(destination.name()) : null;
            QueueSpec.Kind kind =
                    queue == null ? QueueSpec.Kind.ORDINARY : queue.spec().kind();
            switch (kind) {
                case ORDINARY -> session.rights().check(Action.MANAGE, destination);
                case TEMPORARY -> session.temporaryQueues().checkOwned(destination.name());
                case SUBSCRIPTION ->
                    throw new Refusal(
                            Reason.FORBIDDEN,
                            Text.quote(destination.name()) + " backs a subscription, and cannot be bound");
            }
            Future<Boolean> changed = node.definitions.bind(session.loop(), session.owner(), binding, present);
            return kind == QueueSpec.Kind.TEMPORARY
                    ? changed
                    : session.audited(
                            present ? "bound" : "unbound",
                            new Address.Space(binding.source(), binding.key()) + " to " + destination,
                            changed);
        });
    }

    @Override
    public Future<List<SpaceBinding>> bindings(String name) {
        return session.rights().sees(Address.Space.named(name))
                ? node.definitions.bindings(session.loop(), name)
                : Future.failedFuture(session.rights().forbidden("see the exchange " + Text.quote(name)));
    }

    @Override
    public boolean reaches(Message message) {
        node.sessionChecks.send(session, message.address());
        return !node.destinations.exists(message.address())
                || publisher.route(message).reaches(log -> true);
    }

    private Future<Boolean> manage(String name, Supplier<Future<Boolean>> request) {
        return Calls.attempt(() -> {
            Address address = Address.Space.named(name);
            node.checks.address(address);
            session.rights().check(Action.MANAGE, address);
            return request.get();
        });
    }
}
