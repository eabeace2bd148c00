package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Text;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;

/** The limits and rights that an address must pass before a session may send to it. Call it on the session's loop. */
public record SendChecks(Catalog catalog, Destinations destinations, Gateway gateway) {
    public void check(ClientSession session, Address address) {
        String token = ReplyTokens.in(address);
        if (token != null) {
            gateway.checkToken(session, token);
            return;
        }
        session.limits().address(address);
        session.access().checkSend(address);
        destinations.checkUsable(address);
        ExchangeSpec exchange =
                address instanceof Address.Exchange ? catalog.exchanges().find(address.name()) : null;
        if (exchange != null && exchange.internal()) {
            throw Refusal.forbidden(Text.quote(exchange.name()) + " is internal; publish to one that is bound to it");
        }
        QueueDefinition queue = address instanceof Address.Queue ? catalog.queue(address.name()) : null;
        if (queue != null && queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION) {
            throw Refusal.forbidden(Text.quote(queue.name()) + " backs a subscription; publish to its topics instead");
        }
    }
}
