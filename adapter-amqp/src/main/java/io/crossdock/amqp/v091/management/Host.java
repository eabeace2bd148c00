package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.QueueMethods;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import java.util.HashSet;
import java.util.List;

/**
 * A virtual host during one request, with a session that has the user's rights there.
 *
 * @param name as the API spells it
 */
record Host(String name, Session session, VirtualHost names) {
    AdminSession admin() {
        return AdminSession.of(session);
    }

    Item item(String itemName) {
        return Item.of("vhost", name).and("name", itemName);
    }

    QueueMethods queueMethods() {
        return new QueueMethods(session, names, new HashSet<>());
    }

    ExchangeMethods exchangeMethods() {
        return new ExchangeMethods(session, names);
    }

    boolean isMonitored() {
        List<String> roles = admin().users().ownRoles();
        return roles.contains(RoleSpec.ADMIN) || roles.contains(RoleSpec.MONITOR);
    }
}
