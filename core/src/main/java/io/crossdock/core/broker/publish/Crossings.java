package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.api.admin.TopicMapping;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Hop;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.trace.Watch;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Takes messages from one namespace into another, by a share or as a reply. Any loop may call it. */
public record Crossings(List<? extends Loop> loops, LongFunction<@Nullable Inlet> inlets) {
    /** What a namespace offers to the messages that come from others. */
    public record Inlet(Routing routing, Destinations destinations, Watch watch) {}

    /** Leads from the namespace that shows topics, or from the one that has borrowed a queue or a log. */
    public Destination.Crossing of(Share share) {
        return new ByShare(this, share);
    }

    private record ByShare(Crossings crossings, Share share) implements Destination.Crossing {
        @Override
        public long from() {
            return (share.topics != null ? share.from : share.to).id();
        }

        @Override
        public long to() {
            return (share.topics != null ? share.to : share.from).id();
        }

        @Override
        public @Nullable Hop cross(Message message) {
            TopicMapping topics = share.topics;
            if (topics == null && !share.lends(ShareSpec.SEND)) {
                throw Refusal.forbidden("the share " + Text.quote(share.spec.name()) + " does not lend send");
            }
            Address there =
                    topics == null ? share.lent() : message.address() instanceof Topic topic ? topics.map(topic) : null;
            return there == null
                    ? null
                    : crossings.hop(
                            "the share " + Text.quote(share.spec.name()),
                            from(),
                            to(),
                            message.toBuilder().address(there).via(null).build());
        }
    }

    /** The route of a reply whose requester is in another namespace than its responder. */
    Route routeOf(Gateway.Reply reply, long from) {
        Hop hop = hop("a reply address", from, reply.namespace(), reply.message());
        if (hop == null) {
            return Route.NOWHERE;
        }
        reply.access().checkRoute(hop.route());
        // The requester's reply address may itself be borrowed, or lie under a share.
        List<Hop> hops = new ArrayList<>(List.of(hop));
        hops.addAll(hop.route().crossed(hop.message()).hops());
        return Route.NOWHERE.withHops(hops);
    }

    /** Makes the queue or log that such a reply is the first to use. Null if there is nothing to make. */
    @Nullable
    Future<Void> prepare(Gateway.Reply reply, Loop loop) {
        Inlet inlet = inlets.apply(reply.namespace());
        Address address = reply.message().address();
        if (inlet == null || inlet.destinations().exists(address)) {
            return null;
        }
        inlet.destinations().checkUsable(address);
        return inlet.destinations().create(loop, new Owner(Permissions.SYSTEM, "", "reply", 0), address, Settings.NONE);
    }

    private @Nullable Hop hop(String via, long from, long to, Message sent) {
        Inlet inlet = inlets.apply(to);
        Message message = sent.withTokenAsReplyAddress();
        Route route = inlet == null ? null : inlet.routing().routeHere(currentLoop(), message);
        return route == null ? null : new Hop(via, from, to, message, route);
    }

    /** Tells the traces in other namespaces of a message that has been routed there. */
    public void noteArrivals(Loop loop, Route route) {
        for (int i = 0; i < route.hops().size(); i++) {
            Hop hop = route.hops().get(i);
            Inlet inlet = inlets.apply(hop.namespace());
            if (inlet != null && inlet.watch().isOn()) {
                inlet.watch().arrived(loop, hop);
            }
            if (inlet != null && inlet.watch().spans().isOn()) {
                inlet.watch().spans().routed(hop.message(), hop.route());
            }
        }
    }

    private Loop currentLoop() {
        return loops.stream().filter(Loop::isCurrent).findFirst().orElseThrow();
    }
}
