/** What adapters share: consumer sources, the credit window, JMS's names and subscriptions, and parts of bridges. */
@NullMarked
package io.crossdock.api.kit;

import org.jspecify.annotations.NullMarked;
