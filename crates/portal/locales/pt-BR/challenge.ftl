## A URL that has yet to be verified

challenge-how = Enviamos por POST um evento do tipo <code>pombo.endpoint.challenge</code>, cujos dados têm um <code>challenge</code>. Responda com status 2xx e esse valor no corpo, sozinho ou como <code>{"{"}"challenge": "…"{"}"}</code>. Até lá, seus eventos ficam retidos.
challenge-waiting = Um desafio está na fila ou a caminho…
challenge-latest = Último desafio, { $when }:
challenge-again = Enviar o desafio de novo
challenge-request = Ver a requisição e a resposta
challenge-see = Veja como responder
