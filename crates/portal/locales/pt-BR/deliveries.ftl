## Deliveries

deliveries = Entregas
deliveries-lead = Cada evento a caminho de cada destino, com a resposta que recebeu.
delivery = Entrega
no-deliveries = Nenhuma entrega ainda
no-deliveries-help = Elas aparecem aqui conforme os eventos acontecem. Um teste cria uma na hora.
no-match = Nada encontrado
no-match-help = Tente menos filtros ou um período maior.
no-match-yet = Não no trecho pesquisado até aqui. Pode haver mais entre os antigos.
live = Ao vivo
any-status = Todas
any-endpoint = Todos
any-type = Qualquer, ou order.*
since = Desde
until = Até
filter-apply = Filtrar
filter-clear = Limpar
last-answer = Última resposta
later-attempt-failed = Uma tentativa posterior falhou:
attempts = Tentativas
accepted = Aceito em
status-pending = Pendente
status-retrying = Tentando de novo
status-held = Retida
status-delivered = Entregue
status-exhausted = Esgotada
status-canceled = Cancelada
see-delivery = Ver a entrega
resend = Reenviar
cancel-delivery = Cancelar entrega
next-attempt = Próxima tentativa { $when }
outlook-sending = Uma tentativa está para começar, ou já está em andamento.
limits-apply = Este destino tem limites, então pode ser preciso aguardar a vez.
outlook-exhausted = As tentativas acabaram.
may-resend = Você ainda pode reenviar.
outlook-canceled = Ela foi cancelada e não terá novas tentativas.
outlook-delivered = Ela foi entregue. Uma tentativa posterior falhou, o que não desfaz a entrega.
outlook-resending = Um reenvio está na fila ou a caminho.
held-paused = Retida enquanto as entregas estão pausadas.
held-disabled = Retida até o destino ser reativado.
held-unverified = Retida até a URL do destino responder ao desafio.
held-scheduled = Retida até o horário agendado.
held-unreadable = Retida porque o evento não pode ser lido do armazenamento agora. Haverá nova tentativa.
held-retry-after = Retida porque o sistema pediu para esperarmos.
held-circuit-open = Retida até o sistema voltar a responder.
held-ordered = Aguardando os eventos anteriores.
held-limited = Aguardando a vez, dentro dos limites do destino.
held-busy = Aguardando o sistema responder às requisições anteriores.
attempt-schedule = Tentativa { $number }
attempt-manual = Tentativa { $number }, manual
attempt-probe = Tentativa { $number }, de verificação
request = Requisição
response = Resposta
truncated = só o início foi guardado
no-response-body = A resposta veio sem corpo.
response-erased = A resposta foi apagada junto com o evento.
same-body = O mesmo corpo da tentativa { $number }.
no-request = Não é possível mostrar a requisição: o modelo não gerou um corpo para este evento.
delivery-erased = Os dados deste evento foram apagados, junto com as requisições e as respostas. Não é possível enviá-lo de novo.
technical-detail = Detalhe técnico:
reproduce = Reproduza
copy-curl = Copiar como curl
curl-signed = A requisição que um reenvio faria agora.
curl-as-sent = A última requisição, como foi enviada.
curl-hidden = Coloque o seu valor onde aparecer <code>&lt;hidden&gt;</code>.

## Why an attempt failed, and what to do

cause-status = Status de erro
cause-redirect = Redirecionamento
cause-timeout = Tempo esgotado
cause-dns = Nome não encontrado
cause-blocked = Endereço não permitido
cause-refused = Conexão recusada
cause-connect = Sem conexão
cause-tls = Erro de TLS
cause-closed = Conexão encerrada
cause-oauth = Erro de OAuth2
cause-challenge = Desafio não respondido
cause-template = Erro no modelo
advice-status =
    { $code ->
        [401] O sistema recusou nossas credenciais. Confira o segredo e a autenticação.
        [403] O sistema negou o acesso. Confira o segredo, a autenticação e o firewall.
        [404] O sistema não tem nada nesta URL. Confira o caminho.
        [405] O sistema não aceita POST nesta URL.
        [429] O sistema pediu menos requisições. Um limite no destino pode ajudar.
       *[other] O sistema respondeu com erro. Só um status 2xx conta como entregue.
    }
advice-redirect = Não seguimos redirecionamentos. Cadastre a URL final no destino.
advice-timeout = A resposta não veio a tempo. Responda primeiro e processe depois.
advice-dns = O domínio da URL não foi encontrado no DNS. Confira a grafia.
advice-blocked = A URL leva a um endereço que não podemos chamar. Use um público, com HTTPS.
advice-refused = Nada está atendendo nesse endereço e porta. Confira se o sistema está no ar.
advice-connect = Não foi possível alcançar o sistema. Confira a rede e o firewall.
advice-tls = Não foi possível abrir uma conexão segura. Confira o certificado do sistema.
advice-closed = A conexão terminou sem uma resposta válida. Confira a porta da URL e os logs do sistema.
advice-oauth = Não conseguimos um token de acesso. Confira as configurações de OAuth2 do destino.
advice-template = O modelo não conseguiu gerar um corpo para este evento. Confira o formato do destino.
advice-challenge = O sistema respondeu, mas não com o valor de <code>challenge</code>.
resending = Reenviando
held-pull = Aguardando o seu programa buscar e confirmar.
held-batch = Aguardando o seu lote.
no-batch = Não é possível mostrar a requisição: outro evento do lote foi apagado ou expirou.
cause-service = Não aceito
advice-service = O broker, a fila ou o bucket não aceitou o evento. Confira o endereço, as credenciais e o que elas permitem.
