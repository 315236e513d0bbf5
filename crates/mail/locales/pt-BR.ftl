# Texto simples. Cada parágrafo é uma linha, que o programa de quem lê quebra.

confirmation-subject = { $platform }: confirme que você quer receber alertas de webhooks
confirmation =
    Alguém pediu que { $platform } avise este endereço quando um endpoint de webhooks estiver falhando, se recuperar ou for desativado.

    Para receber esses alertas, abra este link e confirme:
    { $link }

    Se não quiser recebê-los, ignore esta mensagem. Você não receberá alertas nem lembretes.

subject-failing = { $platform }: seu endpoint de webhooks em { $host } está falhando
subject-recovered = { $platform }: seu endpoint de webhooks em { $host } se recuperou
subject-disabled = { $platform }: seu endpoint de webhooks em { $host } foi desativado
subject-many = { $platform }: endpoints de webhooks: { $counts }
count-failing = { $count } falhando
count-recovered = { $count ->
        [one] { $count } recuperado
       *[other] { $count } recuperados
    }
count-disabled = { $count ->
        [one] { $count } desativado
       *[other] { $count } desativados
    }

account = Conta: { $account }
time = { $day }/{ $month }/{ $year } às { $clock } UTC

failing = O endpoint { $endpoint } está falhando desde { $time }.
recovered = O endpoint { $endpoint } estava falhando e se recuperou em { $time }.
disabled-failing = O endpoint { $endpoint } foi desativado em { $time }, depois de falhar por tempo demais.
disabled-gone = O endpoint { $endpoint } foi desativado em { $time }, porque respondeu que não existe mais (HTTP 410).
changes = O estado dele mudou { $count } vezes desde o último alerta.
more = Endpoints que não estão listados aqui: { $count }.

latest-failure = Última falha: { $cause }
cause-status = ele respondeu com HTTP { $status }.
cause-redirect = ele respondeu com um redirecionamento (HTTP { $status }), e redirecionamentos não são seguidos.
cause-timeout = o tempo se esgotou antes da resposta.
cause-dns = o nome dele não foi encontrado no DNS.
cause-blocked = não é permitido enviar webhooks para o endereço de rede dele.
cause-refused = ele recusou a conexão.
cause-connect = não foi possível conectar.
cause-tls = não foi possível abrir uma conexão segura (TLS). Confira o certificado.
cause-closed = ele encerrou a conexão sem responder.
cause-oauth = não foi possível obter um token OAuth2 para ele.
cause-template = o modelo dele não conseguiu gerar o corpo da requisição.
cause-service = o broker, a fila ou o bucket dele não aceitou a mensagem.
cause-challenge = ele não respondeu à verificação da URL com o valor esperado.

advice-failing = As entregas que falham são repetidas por tempo limitado. Suas configurações de webhooks em { $platform } mostram cada tentativa.
advice-recovered = As entregas que esgotaram as tentativas nesse período podem ser reenviadas nas suas configurações de webhooks em { $platform }.
advice-disabled = Um endpoint desativado não recebe eventos. Depois de corrigi-lo, reative-o nas suas configurações de webhooks em { $platform }.

unsubscribe =
    Para deixar de receber estes alertas de { $platform }:
    { $link }
