/** One connection: its login, sends, subscriptions and transactions. */
@NullMarked
package io.crossdock.stomp.session;

import org.jspecify.annotations.NullMarked;
