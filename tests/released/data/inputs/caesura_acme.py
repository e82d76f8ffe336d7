"""MT plug-ins that follow "Adding a service" in docs/mt-services.md."""

import os

from mt_connectors.services import Need, Service
from mt_connectors.services.connector import Connector, Draft
from mt_connectors.services.markup import XML
from mt_connectors.services.web import Refusal, WebConnector


class Acme(WebConnector):
    route = "/translate"
    most_texts = 2

    def ask(self, requests, languages):
        texts = [XML.write(request.source) for request in requests]
        body = {"texts": texts, "from": languages.source, "to": languages.target}
        reply = self.call(self.route, body, headers={"Authorization": f"Bearer {self.key}"})
        return self.drafts(XML, reply["texts"], requests)

    def refusal(self, reply):
        return Refusal.QUOTA if reply.status == 418 else None


class Copy(Connector):
    def send(self, requests, languages):
        return [Draft(request.source) for request in requests]

    def close(self):
        pass


ACME = Service("acme", "Acme MT", Acme, default_url=os.environ["ACME_URL"], key=Need.REQUIRED)
COPY = Service("copy", "Copy", Copy, url=Need.NO)
